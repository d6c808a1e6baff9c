from django.urls import path

from dashboard.rights import disputes, me, on_shift

urlpatterns = [
    path("me/", me.shifts, name="me"),
    path("me/corrections/", me.corrections, name="my_corrections"),
    path("me/disputes/", me.disputes, name="my_disputes"),
    path("me/disputes/<int:pk>/withdraw/", disputes.take_back, name="withdraw_dispute"),
    path("me/shifts/<int:pk>/dispute/", on_shift.dispute, name="dispute_shift"),
    path("disputes/", disputes.dispute_list, name="disputes"),
    path("disputes/<int:pk>/", disputes.dispute_page, name="dispute"),
    path("disputes/<int:pk>/uphold/", disputes.decide, {"upheld": True}, name="uphold_dispute"),
    path("disputes/<int:pk>/reject/", disputes.decide, {"upheld": False}, name="reject_dispute"),
    path("disputes/shifts/<int:pk>/correct/", on_shift.correct, name="correct_shift"),
    path("disputes/corrections/<int:pk>/withdraw/", on_shift.withdraw, name="withdraw_correction"),
]
