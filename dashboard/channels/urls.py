from django.urls import path

from dashboard.channels import adding, views

urlpatterns = [
    path("channels/", views.own_channels, name="channels"),
    path("channels/all/", views.all_channels, name="channels-all"),
    path("channels/push/", adding.add_push, name="channel-push-new"),
    path("channels/messenger/", adding.add_messenger, name="channel-messenger-new"),
    path("channels/webhook/", adding.add_webhook, name="channel-webhook-new"),
    path("channels/<int:pk>/choose/", views.choose, name="channel-choose"),
    path("channels/<int:pk>/test/", views.test, name="channel-test"),
    path("channels/<int:pk>/remove/", views.remove, name="channel-remove"),
]
