"""Speed and memory. README.md here has the commands and the figures."""
