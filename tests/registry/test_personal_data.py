from recognition.bouts import UNSURE
from registry.models import Activity, activity_codes
from registry.personal_data import seconds_in_words


def test_a_download_counts_merged_and_removed_activities_as_the_pages_do(db):
    codes = activity_codes()
    stored = {str(codes["sweep"]): 20, str(codes["bweep"]): 5, str(codes["run"]): 7, str(UNSURE): 3}
    Activity.objects.filter(name="bweep").update(merged_into=codes["sweep"], listed=False)
    Activity.objects.filter(name="run").delete()
    assert list(seconds_in_words([["a reason", stored]])) == [["a reason", "sweep 25 s; unsure 3 s"]]
