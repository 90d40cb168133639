"""Opens the app. Hugging Face Spaces runs this file."""

from grounding.__main__ import run

if __name__ == "__main__":
    run()
