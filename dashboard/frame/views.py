from django.http import HttpResponse
from django.shortcuts import render

from dashboard.access import PageRequest, supervisors


@supervisors
def more(request: PageRequest) -> HttpResponse:
    """Set-up and administration, behind one destination."""
    return render(request, "frame/more.html")
