"""From a fitted ear to an asset: its texture, corrections, cage, solid and mould."""
