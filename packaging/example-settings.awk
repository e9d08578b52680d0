# Turns the source of sweat.conf(5) into a settings file in which everything is a comment.
BEGIN {
    print "# Settings of sweat, sweat-agent and sweat-hub, which read them when they start."
    print "# Each is shown with its default; take the # away to change it. See sweat.conf(5)."
}

function plain(text,    word) {
    gsub(/\*|\+\+$/, "", text)
    while (match(text, /(^|[^A-Za-z0-9])_[^_]+_/)) {
        word = substr(text, RSTART, RLENGTH)
        gsub(/_/, "", word)
        text = substr(text, 1, RSTART - 1) word substr(text, RSTART + RLENGTH)
    }
    return text
}

/^# / {
    is_settings = $2 !~ /^(NAME|DESCRIPTION|EXAMPLES|SEE)$/
    if (is_settings)
        print "\n[" tolower($2) "]"
    has_gap = 0
    next
}

!is_settings { next }

/^$/ { has_gap = 1; next }

{
    if (has_gap)
        print ""
    has_gap = 0
    if (/^\*[a-z0-9_]+\* =/)
        print "#" plain($0)
    else if (sub(/^\t/, ""))
        print "#     " plain($0)
    else
        print "# " plain($0)
}
