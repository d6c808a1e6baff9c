from django.template.defaultfilters import filesizeformat

from fleet.models import AuditEntry
from rights import retention
from rights.models import Erasure
from tests.factories import make_worker
from uploads.models import Upload


def test_only_admins_reach_the_privacy_pages(fleet):
    for path in ("/privacy/", "/privacy/log/", "/privacy/erase/", "/privacy/erase/A-4711/"):
        statuses = [client.get(path).status_code for client in (fleet.own, fleet.supervisor, fleet.admin)]
        assert statuses == [403, 403, 200]


def test_neither_a_preview_nor_an_unclear_form_chooses_periods(fleet):
    asked = {"samples_days": 30, "results_for_ever": "on"}
    assert filesizeformat(Upload.objects.get().size) in fleet.admin.get("/privacy/", asked).text
    fleet.admin.post("/privacy/", asked | {"preview": "1"})
    for unclear in ({"samples_days": ""}, asked | {"results_days": 5}, asked | {"samples_days": 0}):
        assert "errorlist" in fleet.admin.post("/privacy/", unclear).text
    assert not retention.is_chosen()
    fleet.admin.post("/privacy/", asked)
    assert retention.in_force().items() >= {"samples": 30, "results": None}.items()
    assert "samples: 30 days" in fleet.admin.get("/privacy/log/?action=retain&login=admin").text


def test_an_erasure_needs_the_staff_number_and_shuts_the_login_at_once(fleet):
    assert "is not this worker" in fleet.admin.post("/privacy/erase/A-4711/", {"staff_number": "A-4712"}).text
    assert not Erasure.objects.exists()
    assert "Under way" in fleet.admin.post("/privacy/erase/A-4711/", {"staff_number": "A-4711"}, follow=True).text
    assert fleet.own.get("/me/").status_code == 302


def test_the_log_is_paged_and_takes_any_query(fleet):
    for number in range(51):
        AuditEntry.record(None, "view", f"<look {number}>", worker=fleet.worker)
    first = fleet.admin.get("/privacy/log/?worker=A-4711")
    second = fleet.admin.get(f"/privacy/log/?worker=A-4711&after={first.context['older']}")
    assert ("&lt;look 0&gt;" in first.text, "&lt;look 0&gt;" in second.text) == (False, True)
    assert AuditEntry.objects.filter(worker=fleet.worker, user__username="admin").count() == 2
    assert "No worker has" in fleet.admin.get("/privacy/log/?worker=nobody").text
    for query in ("until=9999-12-31", "until=0001-01-01", "until=x", "after=" + "9" * 5000, "after=²", "action=x"):
        assert fleet.admin.get(f"/privacy/log/?{query}").status_code == 200


def test_an_erasure_warns_of_a_namesake_though_no_text_mentions_either(admin_client):
    for number in ("0104", "0105"):
        make_worker(number, name="Ann Lee")
    page = admin_client.get("/privacy/erase/0104/")
    assert not page.context["plan"].choices()
    assert "Ann Lee (0105)" in page.text
