"""Running a sequence of tasks."""
