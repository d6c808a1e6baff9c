"""What the tests of every URL need to know, in a module for each area. A new module is found by itself.

`WHO_MAY` gives, by a URL's name, the logins that may open it.

`examples(scene)` gives what to put in the area's addresses: a row or a text, by the parameter's name or else by the
word before it. Workers, crews, sites, devices and shifts come from the scene, which `tests/site/conftest.py` makes.

`TOUCHES_NO_RECORD` names the URLs that need not write to the log, although they show a worker's name or change a table
that can hold workers' rows. Say why beside each.
"""

# The scene's worker has this name, which must show as typed, and only to those who may know it.
NAME = "<i>=Marked</i>"

# "worker" is the one whom the addresses name, "colleague" is in the same crew, and "stranger" supervises at another
# site, which is also that of "far-manager" and "far-inspector".
ADMINS = {"admin"}
SITE_MANAGERS = ADMINS | {"manager"}  # for an address that names something at the scene's site
MANAGERS = SITE_MANAGERS | {"far-manager"}  # for one that names nothing
CREW = SITE_MANAGERS | {"supervisor"}
SUPERVISORS = CREW | MANAGERS | {"stranger"}
SITE_INSPECTORS = CREW | {"inspector"}
INSPECTORS = SITE_INSPECTORS | SUPERVISORS | {"far-inspector"}
WORKER = {"worker"}
WORKERS = WORKER | {"colleague"}
LOGINS = INSPECTORS | WORKERS | {"roleless"}
ANYONE = LOGINS | {"nobody"}
NO_LOGIN = set()  # it takes a key or a token
