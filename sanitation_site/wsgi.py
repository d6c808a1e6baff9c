"""The application that the web server runs."""

import gc

from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver

from sanitation_site.start import start_process

start_process()

from sanitation_site.web.buffering import Buffered  # noqa: E402

application = Buffered(WSGIHandler())
_ = get_resolver().url_patterns  # import the views once, before the server forks

gc.freeze()  # the views too, so that the workers keep sharing their memory
