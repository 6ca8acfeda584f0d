"""What tokens cost, and where they went."""
