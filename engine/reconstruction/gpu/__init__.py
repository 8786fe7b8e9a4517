"""The networks on a GPU. The driver is only ever opened in a process of its own, so a crash or a hang costs one run."""
