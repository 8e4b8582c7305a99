"""The live dashboard. `launch` opens it, `live` steps it and `page` lays it out."""
