"""Warm runs: `tenfold serve` keeps a parent with the libraries loaded, and commands run in forks.

    command --(socket)--> parent --(fork)--> monitor --(fork)--> child

The command sends its open files and its environment, then any signals, and gets the exit status.
The monitor ends the child if the command dies. Neither of the two needs the parent or `serve`.
"""
