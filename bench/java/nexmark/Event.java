/** A person, an auction or a bid, with the fields that any of the queries reads. Blackbird needs the setters. */
public final class Event {
  public enum Kind { person, auction, bid }

  Kind kind;
  long id, at, seller, category, expires, auction, bidder, price;
  String name, city, state;

  public void setKind(Kind kind) { this.kind = kind; }
  public void setId(long id) { this.id = id; }
  public void setAt(long at) { this.at = at; }
  public void setSeller(long seller) { this.seller = seller; }
  public void setCategory(long category) { this.category = category; }
  public void setExpires(long expires) { this.expires = expires; }
  public void setAuction(long auction) { this.auction = auction; }
  public void setBidder(long bidder) { this.bidder = bidder; }
  public void setPrice(long price) { this.price = price; }
  public void setName(String name) { this.name = name; }
  public void setCity(String city) { this.city = city; }
  public void setState(String state) { this.state = state; }
}
