#!/usr/bin/env python3
from django.core.management import execute_from_command_line

from sanitation_site.start import start_django

if __name__ == "__main__":
    start_django()
    execute_from_command_line()
