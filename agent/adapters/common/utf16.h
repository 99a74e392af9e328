#include "agent/probe/kit/text.h"
