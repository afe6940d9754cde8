import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

# At Python's 700, looking for cycles takes half the time of a page that lists 2,000 cases.
gc.set_threshold(50_000)
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "readerstudy.config.settings")
application = get_wsgi_application()
# The first request would otherwise wait half a second for every view to be imported.
import_module(settings.ROOT_URLCONF)
# What is loaded by now stays, and each full collection would hold up a request to go through it.
gc.freeze()
