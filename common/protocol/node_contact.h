/// How the other nodes of an attempt reach one of them. A value.
#pragma once

#include <cstdint>
#include <string>

#include <muster/ipc/fields.h>

namespace muster {

struct NodeContact {
  std::string tracker;  ///< The jobtracker fills in these two.
  std::uint32_t cpus = 0;

  std::string host;
  std::uint16_t port = 0;       ///< At which it serves NodeProtocol...
  std::string key;              ///< ...to those who have this. It is never stored.
  std::uint16_t free_port = 0;  ///< For the task's own use.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tracker) & BOOST_NVP(cpus) & BOOST_NVP(host) & BOOST_NVP(port) & BOOST_NVP(key) &
        BOOST_NVP(free_port);
  }
};

}  // namespace muster
