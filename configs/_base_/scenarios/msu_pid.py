# Six consecutive parts of MSU-PID, as data_prep/msu_pid.py writes them.
scenario = dict(type="DomainIncremental", data_root="data/msu_pid", by="session", sensors=("ir", "fmp"))
