// The trial's site gets this browser's time zone.

document.querySelector("[name=time_zone]").value = Intl.DateTimeFormat().resolvedOptions().timeZone;
