import gc

from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver

from sanitation_site.start import start_django

start_django()
application = WSGIHandler()
_ = get_resolver().url_patterns  # import the views once, before the server forks

# An upload parses into thousands of lists, and each few would set off a search of all of Django for garbage.
gc.freeze()
gc.set_threshold(50_000)
