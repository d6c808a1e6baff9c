from django.contrib import admin

from fleet.models import Assignment, Crew, Device, Hours, Membership, Roster, Site, Worker


class HoursInline(admin.TabularInline[Hours, Roster]):
    model = Hours
    extra = 1


admin.site.register(Site, list_display=["name", "time_zone"])
admin.site.register(Crew, list_display=["name", "site"], search_fields=["name"], autocomplete_fields=["supervisors"])
admin.site.register(
    Worker,
    list_display=["staff_number", "name", "site"],
    search_fields=["staff_number", "name"],
    autocomplete_fields=["user"],
)
admin.site.register(Device, list_display=["serial", "kind", "last_contact", "battery"], search_fields=["serial"])
admin.site.register(
    Membership, list_display=["worker", "crew", "first_day", "last_day"], autocomplete_fields=["worker", "crew"]
)
admin.site.register(
    Assignment, list_display=["worker", "device", "start", "end"], autocomplete_fields=["worker", "device"]
)
admin.site.register(
    Roster,
    list_display=["__str__", "first_day", "last_day", "absent"],
    autocomplete_fields=["worker", "crew"],
    list_select_related=["worker", "crew"],
    inlines=[HoursInline],
)
