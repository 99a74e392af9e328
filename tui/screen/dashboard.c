#include "tui/screen/dashboard.h"

struct dashboard *dashboard_open(const struct dashboard_setup *setup)
{
    (void)setup;
    complain("there is no dashboard yet; use report");
    return NULL;
}
bool dashboard_turn(struct dashboard *dashboard)
{
    return dashboard != NULL;
}
void dashboard_signal(struct dashboard *dashboard, uint32_t signal)
{
    (void)dashboard, (void)signal;
}
void dashboard_command_ended(struct dashboard *dashboard, int status)
{
    (void)dashboard, (void)status;
}
void dashboard_close(struct dashboard *dashboard)
{
    (void)dashboard;
}
int dashboard_run(const struct dashboard_setup *setup)
{
    return dashboard_open(setup) ? STATUS_OK : STATUS_FAILED;
}
