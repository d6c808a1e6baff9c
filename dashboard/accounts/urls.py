from allauth.account import views as allauth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.accounts import account, logging_in, roles, service_tokens, single_sign_on
from dashboard.accounts.first_admin import welcome
from dashboard.accounts.language import switch_language

log_out = login_not_required(LogoutView.as_view())
PROVIDER = {"provider_id": single_sign_on.PROVIDER_ID}

urlpatterns = [
    path("login/", logging_in.use_password, name="login"),
    path("login/code/", logging_in.use_code, name="login-code"),
    path("login/forgot/", logging_in.ask_for_link, name="password-forgot"),
    path("login/reset/<str:uidb64>/<str:token>/", logging_in.FollowLink.as_view(), name="password-reset"),
    path("logout/", log_out, name="logout"),
    path("language/", switch_language, name="language"),
    path("welcome/<str:token>/", welcome, name="welcome"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="account-password"),
    path("account/email/", account.change_email, name="account-email"),
    path("account/token/", account.issue_token, name="account-token"),
    path("account/token/revoke/", account.revoke_token, name="account-token-revoke"),
    path("account/link/", single_sign_on.offer_link, name="account-link"),
    path("setup/tokens/", service_tokens.token_list, name="service-tokens"),
    path("setup/tokens/new/", service_tokens.issue, name="service-token-new"),
    path("setup/tokens/<int:pk>/revoke/", service_tokens.revoke, name="service-token-revoke"),
    path("setup/groups/", roles.group_list, name="groups"),
    path("setup/groups/new/", roles.edit_group, name="group-new"),
    path("setup/groups/<int:pk>/", roles.edit_group, name="group-edit"),
    path("setup/groups/<int:pk>/delete/", roles.delete_group, name="group-delete"),
    # allauth looks these up by its own names. Its pages for signing up and for email are left out.
    path("login/", logging_in.use_password, name="account_login"),
    path("logout/", log_out, name="account_logout"),
    path("login/sso/", single_sign_on.start, PROVIDER, name="openid_connect_login"),
    path("login/sso/callback/", single_sign_on.finish, PROVIDER, name="openid_connect_callback"),
    path("account/confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("account/second-factor/", include("allauth.mfa.urls")),
]
