from django.urls import path

from dashboard.rollout import board, cards, positions

urlpatterns = [
    path("devices/rollout/", board.board, name="rollout"),
    path("devices/rollout/cards/", cards.for_unconnected, name="rollout-cards"),
    path("devices/<int:pk>/card/", cards.for_device, name="device-card"),
    path("devices/<int:pk>/live/", board.live_test, name="device-live"),
    path("devices/positions/", positions.switch, name="positions"),
    path("devices/servers/new/", positions.add_server, name="server-new"),
    path("devices/servers/<int:pk>/delete/", positions.delete_server, name="server-delete"),
    path("pair/", cards.pair, name="pair"),
]
