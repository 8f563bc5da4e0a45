/// The bytes on the wire, and peers that are older or newer than one another.

#include <algorithm>

#include <boost/algorithm/hex.hpp>

#include "ipc/transport/body.h"
#include "ipc/transport/outbox.h"
#include "tests/ipc/support.h"

namespace muster::ipc {
namespace {

using Wire = ServerFixture;

std::string from_hex(std::string text) {
  std::erase(text, ' ');
  return boost::algorithm::unhex(text);
}

// The example of docs/wire.md: echo("hi") with the fencing token 7 and no deadline.
const std::string golden_preamble = from_hex("4d525043 01 00");
const std::string golden_call_start = from_hex("00000028 01 0000000000000001");
const std::string golden_call_end =
    from_hex("0000000000000007 00000000 00000001 04 44656d6f 04 6563686f 00 04 00 026869");
const std::string golden_reply = from_hex("00000005 03 0000000000000001 04 00 026869");

TEST_F(Wire, ClientSendsAndReadsTheGoldenBytes) {
  const RawListener listener;
  const auto proxy = Proxy<Demo>(service, listener.address()).with({forever, {}, 7});
  const auto call = proxy.async<&Demo::echo>("hi");
  const RawPeer peer = listener.accept();
  EXPECT_EQ(to_hex(peer.receive(6 + 13)), to_hex(golden_preamble + golden_call_start));
  peer.receive(8);  // The client's random id.
  EXPECT_EQ(to_hex(peer.receive(golden_call_end.size())), to_hex(golden_call_end));
  peer.send(golden_preamble + golden_reply);
  EXPECT_EQ(call.get(), "hi");

  proxy.async<&Demo::note>("");
  proxy.async<&Demo::act>().cancel();
  EXPECT_EQ(static_cast<int>(peer.receive_frame()->kind), 2);
  peer.receive_frame();
  EXPECT_EQ(peer.receive(13), from_hex("00000000 05 0000000000000003"));
}

TEST_F(Wire, ServerReadsAndSendsTheGoldenBytes) {
  serve(builder());
  const RawPeer peer(server->address());
  peer.send(golden_preamble + golden_call_start + "clientid" + golden_call_end);
  EXPECT_EQ(to_hex(peer.receive(6 + golden_reply.size())), to_hex(golden_preamble + golden_reply));

  demo.on_act([]() -> std::string { throw RemoteError{"T", "m"}; });
  peer.send(raw_call(2, "act", from_hex("01 00")));
  EXPECT_EQ(peer.receive(23), from_hex("0000000a 04 0000000000000002 09 00 00 016d 0154 00 00 00"));
  peer.send(from_hex("00000000 06 0000000000000009"));
  EXPECT_EQ(peer.receive(13), from_hex("00000000 07 0000000000000009"));
  server.reset();
  EXPECT_EQ(peer.receive(14), from_hex("00000000 08 0000000000000000"));
}

TEST(ErrorCodes, KeepTheirNumbersAndNames) {
  std::string all;
  for (int number = 0; number < 256; ++number) {
    const std::string name = to_json(static_cast<ErrorCode>(number));
    if (name.starts_with('"'))
      all += std::to_string(number) + name.substr(0, name.size() - 1) + ' ';
  }
  std::ranges::replace(all, '"', '=');
  EXPECT_EQ(all,
            "0=remote 1=bad_reply 10=unreachable 11=busy 12=unavailable 13=dead_letter 14=expired "
            "15=not_leader "
            "20=access_denied 21=version_mismatch 22=unknown_protocol 23=unknown_method "
            "24=bad_request 25=fenced 30=timeout 31=connection_lost 32=abandoned 33=cancelled ");
}

TEST(FrameReader, GivesTheSameFramesHoweverTheStreamIsCut) {
  const std::vector<std::string> payloads{"one", "", std::string(40, 'x'), "last"};
  std::string stream = preamble(Engine::json);
  for (const auto& payload : payloads) append_frame(stream, {FrameKind::reply, 1, payload});

  for (std::size_t piece = 1; piece <= stream.size(); ++piece) {
    FrameReader reader(40);
    std::vector<std::string> read;
    for (std::size_t start = 0; start < stream.size(); start += piece) {
      const std::string bytes = stream.substr(start, piece);
      reader.feed(bytes);
      while (const auto frame = reader.next()) read.emplace_back(frame->payload);
    }
    EXPECT_EQ(read, payloads) << piece;
    EXPECT_EQ(reader.engine(), Engine::json);
    EXPECT_EQ(reader.buffered_bytes(), 0U);
  }
}

TEST(FrameReader, ALargeFrameCanBeReceivedInPlaceAndOutliveTheReader) {
  std::string payload(3 * large_payload_bytes, 'x');
  payload.back() = '!';
  std::string stream = preamble(Engine::binary);
  append_frame(stream, {FrameKind::reply, 1, payload});
  std::optional<FrameReader> reader(std::in_place, payload.size());
  reader->feed(std::string_view(stream).substr(0, large_payload_bytes));
  ASSERT_FALSE(reader->next());
  const std::span<char> room = reader->room();
  ASSERT_EQ(room.size(), stream.size() - large_payload_bytes);
  reader->note_received(stream.copy(room.data(), room.size(), large_payload_bytes));
  Frame frame = reader->next().value();
  frame.owner = reader->take_owner();
  ASSERT_TRUE(frame.owner);
  EXPECT_FALSE(reader->next());
  reader.reset();
  EXPECT_TRUE(frame.payload == payload);
}

TEST(Outbox, KeepsSmallAndLargeFramesInOrder) {
  Outbox outbox;
  std::string expected;
  std::string sent;
  for (std::uint64_t id = 1; id <= 9; ++id) {
    const Body body(std::string(id % 3 == 0 ? id : large_payload_bytes + id, 'a'));
    const Frame frame = body.in_frame(FrameKind::reply, id);
    append_frame(expected, {frame.kind, id, frame.payload});
    append_frame(outbox.tail(), frame);
    if (frame.owner) outbox.append_payload(frame);
    for (const std::size_t left = id < 9 ? 7 * id : 0; outbox.size() > left;) {
      const std::string_view piece = outbox.front().substr(0, outbox.size() - left);
      sent += piece;
      outbox.consume(piece.size());
    }
    EXPECT_EQ(sent.size() + outbox.size(), expected.size());
  }
  EXPECT_TRUE(sent == expected);
}

TEST(FrameReader, HoldsWhatHasComeAndNotWhatIsPromised) {
  const std::string start = golden_preamble + from_hex("01000000 01 0000000000000001 abcd");
  FrameReader reader(1 << 24);
  reader.feed(start);
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(reader.buffered_bytes(), 15U);

  FrameReader stricter((1 << 24) - 1);
  stricter.feed(start);
  EXPECT_THROW(stricter.next(), FrameTooLarge);
}

struct OldOrder {
  std::string item;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(item);
  }
};

struct NewOrder {
  std::string item;
  int count = 1;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(item) & BOOST_NVP(count);
  }
};

struct OldShop : VersionedProtocol {
  static constexpr ProtocolId id{"Shop", 1};
  virtual OldOrder order(OldOrder order) { return {"old " + order.item}; }
};
BOOST_DESCRIBE_STRUCT(OldShop, (VersionedProtocol), (order))

/// The same version, with a field and a method appended.
struct NewShop : VersionedProtocol {
  static constexpr ProtocolId id{"Shop", 1};
  virtual NewOrder order(NewOrder order) {
    return {std::to_string(order.count) + ' ' + order.item, 9};
  }
  virtual void refund() {}
};
BOOST_DESCRIBE_STRUCT(NewShop, (VersionedProtocol), (order, refund))

struct SecondShop : VersionedProtocol {
  static constexpr ProtocolId id{"Shop", 2};
  virtual int order(int number) { return number * 2; }
};
BOOST_DESCRIBE_STRUCT(SecondShop, (VersionedProtocol), (order))

TEST_F(Wire, OldClientWorksWithANewServer) {
  NewShop shop;
  const auto shop_server = builder().add<NewShop>(shop).build();
  for (const Engine engine : {Engine::binary, Engine::json}) {
    const auto proxy =
        get_proxy<OldShop>(service, {.addresses = {shop_server.address()}, .engine = engine});
    EXPECT_EQ(proxy.call<&OldShop::order>({"tea"}).item, "1 tea");
  }
}

TEST_F(Wire, NewClientWorksWithAnOldServer) {
  OldShop shop;
  const auto shop_server = builder().add<OldShop>(shop).build();
  for (const Engine engine : {Engine::binary, Engine::json}) {
    const auto proxy =
        get_proxy<NewShop>(service, {.addresses = {shop_server.address()}, .engine = engine});
    const Error error = error_of(proxy.async<&NewShop::refund>());
    EXPECT_EQ(error.code(), ErrorCode::unknown_method);
    EXPECT_STREQ(error.what(), "unknown method 'refund' of Shop");
    EXPECT_EQ(to_json(proxy.call<&NewShop::order>({"tea", 5})), R"({"item":"old tea","count":1})");
  }
}

TEST_F(Wire, OtherVersionIsAMismatchThatNamesBoth) {
  OldShop shop;
  const auto shop_server = builder().add<OldShop>(shop).build();
  try {
    wait_for_proxy<SecondShop>(service, shop_server.address(), patience);
    FAIL() << "no mismatch";
  } catch (const VersionMismatch& mismatch) {
    EXPECT_STREQ(mismatch.what(), "Shop: the client speaks version 2, but the server version 1");
    EXPECT_EQ(mismatch.client_version(), 2U);
    EXPECT_THAT(mismatch.server_versions(), ElementsAre(1U));
  }
  EXPECT_THROW(Proxy<SecondShop>(service, shop_server.address()).call<&SecondShop::order>(1),
               VersionMismatch);
}

TEST_F(Wire, SeveralVersionsOfAProtocolShareAPort) {
  OldShop first;
  SecondShop second;
  const auto both = builder().add<OldShop>(first).add<SecondShop>(second).build();
  const auto old_proxy = get_proxy<OldShop>(service, both.address());
  EXPECT_EQ(old_proxy.call<&OldShop::order>({"tea"}).item, "old tea");
  EXPECT_EQ(old_proxy.get_protocol_version().get(), 2U);
  EXPECT_EQ(get_proxy<SecondShop>(service, both.address()).call<&SecondShop::order>(4), 8);
}

TEST_F(Wire, UnknownProtocolIsNamed) {
  serve(builder());
  const Error error = error_of(service.connect<OldShop>(server->address()));
  EXPECT_EQ(error.code(), ErrorCode::unknown_protocol);
  EXPECT_STREQ(error.what(), "unknown protocol 'Shop'");
}

}  // namespace
}  // namespace muster::ipc
