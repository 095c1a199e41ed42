"""Running tasks on threads or on a cluster, and saving them so that a run can resume."""
