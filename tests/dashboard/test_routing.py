import re

import pytest
from django.template import Context, Template
from django.urls import NoReverseMatch, Resolver404, URLResolver, path, re_path

from dashboard.routing import SectionResolver
from dashboard.urls import urlpatterns
from tests.site.addresses import routes


def test_every_path_leads_where_djangos_own_resolver_would_take_it():
    by_section = urlpatterns[0]
    plain = URLResolver(by_section.pattern, by_section.url_patterns)
    paths = [re.sub("<.+?>", "1", route)[1:] for _name, route in routes(by_section.url_patterns) if "(" not in route]
    assert len(paths) > 250
    for each in paths:
        assert repr(by_section.resolve(each)) == repr(plain.resolve(each))
    for unknown in ("setup", "setup/nothing/", "nothing/", "api/v1/", "/"):
        with pytest.raises(Resolver404):
            by_section.resolve(unknown)


@pytest.mark.parametrize("entry", [path("<int:pk>/", print), path("api/v1/a.<kind>", print), re_path("^a/", print)])
def test_a_pattern_of_no_one_section_is_refused(entry):
    with pytest.raises(ValueError, match="fixed word"):
        SectionResolver([entry])


def test_the_url_tag_takes_a_name_alone_and_all_else_that_djangos_does():
    page = Template("{% url 'setup' %} {% url 'crew' 7 %} {% url name %} {% url 'more' as more %}{{ more }}")
    assert page.render(Context({"name": "alerts"})) == "/setup/ /crews/7/ /alerts/ /more/"
    with pytest.raises(NoReverseMatch):
        Template("{% url 'crew' %}").render(Context())
