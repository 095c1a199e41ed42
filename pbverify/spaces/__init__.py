"""What a claim's arguments range over. Each module is one space, and `domain` puts a claim's together."""
