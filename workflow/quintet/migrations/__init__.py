"""Turn what an earlier format stored into today's types, at the moment of reading."""
