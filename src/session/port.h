/*
 * port.h
 *		The server's Port, which describes the client's connection.
 */
#ifndef GUARD_PORT_H
#define GUARD_PORT_H

/*
 * Otherwise libpq-be.h needs Kerberos's and OpenSSL's headers, which a server's
 * development package does not bring.  The fields of Port that guard uses
 * come before any that these affect.
 */
#undef ENABLE_GSS
#undef USE_OPENSSL

#include "libpq/libpq-be.h"

#endif /* GUARD_PORT_H */
