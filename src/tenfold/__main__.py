from tenfold.cli import command_line

command_line()
