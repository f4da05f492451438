"""How the process of a scheduled run tells `serve` of its end. Light to import."""

FAILED_AND_TOLD = 3  # the exit status when the flow itself has recorded a failure, and alerted
UNTOLD_ERROR = 2  # and when it could not; the error output then ends with the cause
CAUSE_PREFIX = "error: "
