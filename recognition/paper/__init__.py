"""The recipe of the ISWEM paper, as published."""
