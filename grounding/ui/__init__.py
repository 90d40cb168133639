"""The page. This is the only package that imports gradio."""
