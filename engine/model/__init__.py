"""The morphable ear: its file, its decoders and its landmarks."""
