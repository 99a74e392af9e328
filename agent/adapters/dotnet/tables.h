/* The size of .NET's compiled code, by tier. */
#ifndef DOTNET_TABLES_H
#define DOTNET_TABLES_H

#include "agent/adapters/dotnet/dotnet.h"

void dotnet_open_tables(struct dotnet *dotnet);
void dotnet_refresh_tables(struct dotnet *dotnet);

#endif
