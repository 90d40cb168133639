from grounding.commands.running import run_command
from grounding.train.command import main

run_command(main)
