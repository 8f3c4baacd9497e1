/* A Response's way to the client: what it is turned into for whom, and its headers. */
#pragma once

#include "coordinator/web/http.h"

struct MHD_Connection;

void response_clear(Response *response);

bool response_send(Response *response, const Request *request, struct MHD_Connection *connection);
