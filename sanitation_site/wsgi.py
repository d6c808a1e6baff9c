"""The application that the web server runs."""

import gc

from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver

from sanitation_site.start import start_process

start_process()

from sanitation_site.web.buffering import Buffered  # noqa: E402

application = Buffered(WSGIHandler())
_ = get_resolver().url_patterns  # import the views once, before the server forks

# An upload parses into thousands of lists, and each few would set off a search of all of Django for garbage.
gc.freeze()
gc.set_threshold(50_000)
