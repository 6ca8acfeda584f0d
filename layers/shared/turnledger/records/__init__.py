"""Every stored record: its shape, its lists, and the totals that it counts toward."""
