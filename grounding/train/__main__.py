from grounding import commands
from grounding.train.command import main

commands.run(main)
