/* What is needed from slurm.conf. */
#pragma once

#include "model/settings.h"

/* Unless a MUNGE socket is set already, takes the one that AuthInfo names, if it names one. */
void slurm_conf_find_munge_socket(struct settings *settings);

/* Likewise takes slurmd's log from SlurmdLogFile, for the node that the settings name. */
void slurm_conf_find_slurmd_log(struct agent_settings *settings, const char *host);
