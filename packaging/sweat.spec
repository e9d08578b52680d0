# UNTESTED on Fedora and RHEL: it has only been built by Debian's rpmbuild, and never installed.
# Build it from the release tarball, with `rpmbuild -tb sweat-VERSION.tar.gz`.
Name: sweat
Version: 0.1.0
Release: 1%{?dist}
Summary: GPU monitor for Slurm clusters
License: Apache-2.0 AND MIT
Source0: sweat-%{version}.tar.gz

BuildRequires: gcc gawk meson >= 0.61 scdoc systemd-rpm-macros
BuildRequires: pkgconfig(gnutls) pkgconfig(inih) pkgconfig(jansson) >= 2.13 pkgconfig(libcurl)
BuildRequires: pkgconfig(libmicrohttpd) >= 0.9.71 pkgconfig(munge) pkgconfig(ncursesw)
BuildRequires: pkgconfig(smartcols) pkgconfig(sqlite3) >= 3.35 pkgconfig(zlib) snappy-devel

%description
sweat tells whether a cluster's GPUs are doing work or only being held.

%package client
Summary: sweat's commands, library, settings file and manual
%description client
The sweat command, the simulator, libsweat, the settings file and the manual.

%package agent
Summary: sweat's agent, for each compute node
Requires: sweat-client = %{version}-%{release}
%description agent
Samples a node, and sends its readings to the hub.

%package hub
Summary: sweat's hub, for one server
Requires: sweat-client = %{version}-%{release}
Requires(pre): shadow-utils
%description hub
Stores the readings, judges each job, and serves the API and the dashboard.

%prep
%autosetup

%build
%{?set_build_flags}
meson setup build --buildtype=plain --prefix=%{_prefix} --libdir=%{_lib} -Dtests=disabled
meson compile -C build

%install
meson install -C build --destdir %{buildroot}
install -Dm644 build/packaging/sweat.conf %{buildroot}%{_sysconfdir}/sweat/sweat.conf
install -dm700 %{buildroot}/var/spool/sweat

%pre hub
getent passwd sweat >/dev/null || useradd --system --home-dir /var/lib/sweat --shell /sbin/nologin sweat

%post agent
%systemd_post sweat-agent.service
%preun agent
%systemd_preun sweat-agent.service
%postun agent
%systemd_postun_with_restart sweat-agent.service

%post hub
%systemd_post sweat-hub.service
%preun hub
%systemd_preun sweat-hub.service
%postun hub
%systemd_postun_with_restart sweat-hub.service

%files client
%license LICENSE
%dir %{_sysconfdir}/sweat
%config(noreplace) %{_sysconfdir}/sweat/sweat.conf
%{_bindir}/sweat
%{_bindir}/sweat-sim
%{_includedir}/sweat.h
%{_libdir}/libsweat.so*
%{_libdir}/pkgconfig/sweat.pc
%{_datadir}/bash-completion/completions/*
%{_datadir}/zsh/site-functions/_sweat
%{_datadir}/doc/sweat
%{_mandir}/man[135]/*

%files agent
%{_bindir}/sweat-agent
%{_prefix}/lib/systemd/system/sweat-agent.service
%{_prefix}/lib/tmpfiles.d/sweat-agent.conf
%{_mandir}/man8/sweat-agent.8*
%dir /var/spool/sweat

%files hub
%{_bindir}/sweat-hub
%{_prefix}/lib/systemd/system/sweat-hub.service
%{_prefix}/lib/sysusers.d/sweat-hub.conf
%{_mandir}/man8/sweat-hub.8*
