"""Run history, the current model and the gate."""
