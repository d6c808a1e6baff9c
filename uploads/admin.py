from django.contrib import admin

from uploads.models import WatchSession

admin.site.register(
    WatchSession, list_display=["name", "device"], search_fields=["name", "device__serial"], readonly_fields=["device"]
)
