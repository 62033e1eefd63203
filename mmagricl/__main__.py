from mmagricl.cli import main

raise SystemExit(main())
