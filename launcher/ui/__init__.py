"""The web page: a Gradio app on the trusted side, with one `Sandbox` for each visitor."""
