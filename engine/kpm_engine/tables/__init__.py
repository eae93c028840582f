"""Read tables from the formats that people have, and write them for spreadsheets."""
