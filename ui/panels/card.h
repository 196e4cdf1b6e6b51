#pragma once

#include <QImage>
#include <QString>

#include "ui/document/thumbnails.h"

namespace loupe {

/// A card is one row of the list of inputs and steps.
struct Card {
    enum class Type {
        Heading,
        Input,
        Step,
        /// It stands for all the steps of a group, and shows the output of the last.
        FoldedGroup,
        /// It stands above the cards of a group's steps.
        GroupHeading,
    };

    bool isGroup() const { return type == Type::FoldedGroup || type == Type::GroupHeading; }
    bool isSelectable() const { return type != Type::Heading && type != Type::GroupHeading; }
    /// Returns all that the card shows, in lines of text.
    QString description() const;

    Type type = Type::Heading;
    QString name;
    /// These are the inputs or steps that it stands for. A click selects the last, whose picture it shows.
    Words members;
    /// A step's card names the group that it is in, and a group's card names itself.
    std::optional<std::string> group;
    /// This is the op or the file.
    QString kind;
    QString contents;
    QString detail;
    QString error;
    QString note;
    /// Only its tooltip has this.
    QString aside;
    int findings = 0;
    bool busy = false;
    bool bypassed = false;
    bool isModel = false;
    QImage thumbnail;
};

/// Lists the cards from the top. `working` names the input or step that the run has been at for a while.
std::vector<Card> cardsOf(const Document& document, const Thumbnails& thumbnails,
                          const std::optional<std::string>& working);

} // namespace loupe
