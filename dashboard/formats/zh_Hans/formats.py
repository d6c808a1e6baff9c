"""Django's own format pads the month but not the day, as in 07月1日."""

MONTH_DAY_FORMAT = "n月j日"
