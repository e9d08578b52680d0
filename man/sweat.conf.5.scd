sweat.conf(5)

# NAME

sweat.conf - settings of sweat, sweat-agent and sweat-hub

# DESCRIPTION

The programs read _/etc/sweat/sweat.conf_ if it exists, or the file that
*--config* or *SWEAT_CONFIG* names, when they start. The environment wins over
the file, and flags over both.

The file has *[section]* lines and *key = value* lines of under 200 bytes. *#*
and *;* start comments. An unknown key or a bad value is an error. A list is
joined by commas, and may be continued by giving its key again.

A duration is *30s*, *5m*, *1h30m*, *7d*, *2w* or *1y*. Defaults are shown.

# CLIENT

For *sweat* and *sweat-agent*.

*hub* = http://127.0.0.1:8370
	The hub's URL.

*token_file* =
	A file with a token for *sweat*. With none, MUNGE is used.

*fingerprint* =
	The hub's key, as it prints it when it starts.

*ca_file* =
	Authorities that vouch for the hub's certificate.

*hub_user* = sweat
	The user, besides root and oneself, whom MUNGE may show to run the hub.

*plain_http* = no
	Allows an http URL that is not on loopback.

# AGENT

*node* =
	The node's name in Slurm. By default the host's name, up to its first dot.

*token_file* =
	A file with the agent's token. With none, *SWEAT_TOKEN* or MUNGE is used.

*spool* = /var/spool/sweat
	Where frames wait for the hub.

*spool_limit* = 64M
	Past this size the oldest frames are dropped, and counted.

*interval* = 10s
	A frame's length: 1s, 2s, 5s or 10s. The hub keeps nothing finer than 10s.

*sysroot* = /
	The folder that holds _proc_, _sys_ and _dev/kmsg_. Mounts are looked for
	under it too.

*driver_deadline* = 20s
	How long a GPU may say nothing before the driver counts as hung. The driver
	has three times as long to start. *sweat stat* and *sweat signal* use it too.

*slurm_devices* =
	The GPUs' device files in Slurm's order, such as _/dev/nvidia[0-3]_, for a
	node where *slurmd -G* cannot be run. It cannot name MIG slices.

*slurmd_log* =
	slurmd's log, or a syslog file that has its lines. By default the
	*SlurmdLogFile* of _slurm.conf_.

*dcgm* = no
	Take profiling counters from DCGM for the cards to which NVML gives none,
	which are those before Hopper. DCGM's profiling has hung A10 and A40 cards.

*dcgm_address* = 127.0.0.1
	Where *nv-hostengine* listens: _HOST_, _HOST_:_PORT_, or a socket's path.

*metrics* =
	Where to serve */metrics* for Prometheus: _HOST_:_PORT_, :_PORT_ for every
	IPv4 address, or *[::]*:_PORT_. It asks for no credential.

*metrics_names* = sweat
	Whose names that has: *sweat*, *dcgm* for dcgm-exporter's, or *both*.

*push* = auto
	Whether to spool frames and push them: *on*, *off* or *auto*. That is on,
	unless *metrics* is set, no hub is named, and the agent has no token.

# HUB

*data* = /var/lib/sweat
	The data folder.

*listen* = 127.0.0.1:8370
	Where to serve. Write IPv6 as *[::]:8370*.

*tls* = auto
	*on*, *off*, or *auto*: on unless the address is loopback and no certificate
	is given.

*tls_cert* =
	A certificate in PEM, in place of the hub's own.

*tls_key* =
	Its key.

*cluster* =
	The label *cluster* on the series that the hub sends on. If empty, it is
	Slurm's *ClusterName*.

*max_connections* = 30000
	Each agent keeps one. It is lowered to fit the hard limit on open files.

*request_timeout* = 2m
	How long a client may take to send a request, or to read an answer.

*request_rate* = 200
	Requests a second for each user, or for each address that has no credential,
	after a burst of 30 seconds' worth. Pushes are not counted.

# ACCESS

*admins* =
	Users who are admins through MUNGE or single sign-on, besides root and the hub's user.

*agents* =
	Users who may run an agent through MUNGE, besides those two.

*users_see_all_jobs* = no
	Lets users see each other's jobs, and every node's readings.

*munge* = yes
	Whether MUNGE is used at all, by the hub and by clients.

*munge_socket* =
	By default the one that AuthInfo in _slurm.conf_ names, or MUNGE's own.

# WEB

The dashboard. _deploy.md_ in the documentation has examples of proxies.

*url* =
	Where browsers find the hub, such as https://portal.example.org/sweat. Links
	in messages and from *sweat web* start with it, and the hub serves under its
	path as well as at the root. By default messages name where the hub listens,
	and *sweat web* the address that it asked.

*session_lifetime* = 1d
	How long a login from *sweat web* lasts.

*sso_proxies* =
	Turns on single sign-on: a list of the IP addresses from which a proxy may
	name the user.

*sso_secret_file* =
	Needed with it. It holds one word of 32 characters or more, which the proxy
	must send in the header Sweat-Proxy-Secret. It may not be open to all users.

*sso_header* = X-Forwarded-User
	The header with the user's name, as Slurm has it.

*sso_logout_url* =
	Where Log out leads under single sign-on. Without it there is no such button.

# SLURM

*poll* = auto
	*auto* polls Slurm if it is there. With *on*, its absence is a fault. With
	*off*, jobs come only from pushes in the scheduler role.

*interval* = 10s
	Between polls of the queue. Accounting is read once in six polls.

*timeout* = 60s
	For each Slurm command.

# RECLAIM

Warning the owners of idle jobs, and cancelling those. Read _reclaiming.md_ in
the documentation first. The three times are of unbroken idleness, and each must
be longer than the one before.

*mode* = off
	Start with *dry_run*, which records what would be done and sends nothing.
	*warn* only warns, and needs a *server* under [mail], or *notify*. *cancel*
	needs that server, and operator rights in Slurm for the hub's user. With
	*poll* = off, the hub starts in no mode but *off*.

*warn_after* = 1h
	The first warning, of an idle or a hung job.

*warn_again_after* = 2h
	The second.

*cancel_after* = 3h
	The cancellation. A hung job is never cancelled.

*max_per_hour* = 5
	Cancellations in any hour, over the whole cluster.

*exempt_users* =
	A list of names or uids. Exempt jobs get no warnings either.

*exempt_accounts* =
	A list. It does not cover sub-accounts.

*exempt_partitions* =
	A list.

*exempt_qos* =
	A list.

*exempt_interactive* = yes
	Shells and notebooks.

*spare_busy_cpus* = yes
	A job that is seen to use half a CPU or more on a node is only warned,
	until it has not done so for *warn_after*. With *no*, only its GPUs count.

*notify* =
	A list of channels that get each notice too: *webhook:*_URL_, *slack:*_URL_
	or *mail:*_ADDRESS_.

# RETENTION

How long each period's series, and ended jobs, are kept. Each may be *forever*.
The ledger reaches as far back as *jobs*.

*10s* = 7d++
*60s* = 30d++
*300s* = 90d++
*1h* = 2y++
*1d* = 5y++
*jobs* = forever++
*events* = 1y

# STORE

*series* = sqlite
	With *victoriametrics*, all but the recent series move there, the history
	included. With *sqlite* again, and *[victoriametrics]* still set, they move
	back. Jobs, states and alerts always stay in SQLite.

*recent* = 1d
	How long series stay in SQLite before they move. At least an hour.

# VICTORIAMETRICS

*url* =
	Of a single server, or of vmauth, such as *http://vm:8428*.

*insert_url* =++
*select_url* =
	In its place, for a cluster's vminsert and vmselect.

*tenant* =
	_ACCOUNT_ or _ACCOUNT_*:*_PROJECT_. With it, */insert/*_TENANT_*/prometheus*
	and */select/*_TENANT_*/prometheus* are added to the URLs.

*user* =++
*password_file* =
	For basic authentication. The file is read for each request.

*token_file* =
	In their place, a bearer token.

*ca_file* =
	The authorities for *https*, in the place of the system's.

*timeout* = 20s
	For each request.

*settle* = 1m
	A series leaves SQLite once it has been read back twice, this far apart. It
	must be longer than VictoriaMetrics keeps new data in memory only: its
	*-inmemoryDataFlushInterval*, 5 s by default.

*missing* = error
	What a read gets where VictoriaMetrics has lost series: an *error*, or a
	*gap*.

# REMOTE_WRITE

*url* =
	Where to forward every 10 s mean, such as
	*http://prometheus:9090/api/v1/write*.

*tenant* =
	Sent as *X-Scope-OrgID*, for Mimir and Cortex.

*user* =++
*password_file* =++
*token_file* =++
*ca_file* =++
*timeout* = 20s
	As under *[victoriametrics]*.

*backfill* = forever
	How far back a node's readings are sent when it is first forwarded. For a
	Prometheus that also scrapes, set *50m*: it refuses what is an hour old.

# LEDGER

Prices for *sweat ledger*, with a decimal point. Without a price there is no
cost.

*gpu_hour_price* =
	Of one card for an hour.

*type_prices* =
	In its place for some of Slurm's GPU types, as in *h100:4.10, a100:2*.

*kwh_price* =
	Of a kilowatt-hour.

*currency* =
	Shown beside costs, as in *EUR*.

# DIAGNOSIS

*idle_util* = 2
	A GPU is quiet while its utilisation averages this percentage at most, with no
	reading above five times that.

*idle_after* = 2m
	How long it must be quiet to be idle.

*startup_max* = 10m
	The longest that a job's start-up may last.

*sustained_work* = 30s
	The stretch of work that ends a start-up.

*interactive_idle_after* = 30m
	In place of *idle_after* for shells and notebooks, unless it is shorter.

*hung_after* = 5m
	How long a GPU must spin without traffic to be hung.

*hung_power* = 40
	A GPU that spins draws at most this percentage of its power limit.

*starved_gaps* = 25
	A GPU is starved if recurring gaps take up this percentage of its time.

*light_util* = 50
	Its load is light if its utilisation is below this percentage,

*light_power* = 35
	or its power is below this percentage of the limit,

*light_sm_active* = 25
	or its SM activity is below this percentage.

# ALERTS

*notify* =
	The channels of rules that name none, such as mail:ops@example.org.

*group_wait* = 15s
	How long a message waits for others to join it.

*timeout* = 30s
	How long one attempt at a delivery may take, and one look-up of an address.

*retry_for* = 1d
	How long a delivery is tried again before it counts as failed.

*resend* = 1m
	How often an Alertmanager is told again of the alerts that fire.

*proxy* =
	The proxy for webhooks, Slack and Alertmanager, such as http://proxy:3128. The schemes are
	http, https, socks5 and socks5h. *https_proxy* and the like in the hub's environment are
	ignored, and mail never goes through a proxy.

*no_proxy* = localhost,127.0.0.1,::1
	The hosts and domains that are reached directly.

*ca_file* =
	The authorities by which https channels are verified, in place of the system's.

# DIGEST

The weekly mail tells each user how many GPU-hours they lost, and what would
help most. It needs *[mail]*. *sweat alert digest* shows it without sending it.

*enabled* = no
	Whether it is sent.

*day* = monday
	The day on which it is sent. It is about the seven whole days before.

*time* = 08:00
	The time of day, in the hub's zone. A hub that was away sends it up to two
	days late, and otherwise leaves that week out.

*min_lost* = 1h
	A user who lost less GPU-time than this gets none.

*exempt_users* =
	Nor do these users.

# MAIL

The hub reads these, and refuses to start if they are at fault.

*server* =
	The SMTP server, as _HOST_ or _HOST_:_PORT_. The port is 25 by default, or 465 for implicit
	TLS. Without a server, no mail is sent.

*tls* = auto
	*starttls* sends nothing unless the server offers STARTTLS, *implicit* speaks TLS from the
	start, and *off* is plain text. *auto* is *implicit* on port 465, else *off* on loopback, else
	*starttls*. The server's certificate is always verified.

*ca_file* =
	The authorities by which the server is verified, in place of the system's.

*user* =
	The name with which the hub logs in. Off loopback, that needs TLS.

*password_file* =
	A file whose first line is the password. It is read for each mail.

*from* =
	The sender's address. By default it is sweat@ and the *domain*, or the hub's host name.

*domain* =
	Makes an address of a user's name: _USER_@_DOMAIN_.

*lookup* =
	A program, by its full path and with any arguments, that prints the addresses of the user
	whose name is added as its last argument. No shell is involved. If it prints nothing, the
	*domain* is used. If it fails, the mail waits and it is run again later.

# EXAMPLES

```
[client]
hub = https://monitor.example.org:8370

[hub]
listen = 0.0.0.0:8370

[access]
admins = alice, bob
```

# SEE ALSO

*sweat*(1), *sweat-agent*(8), *sweat-hub*(8)
